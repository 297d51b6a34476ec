# Applies to every invocation, alone on a workstation and together with a cluster profile.
scheduler: greedy
keep-going: true        # one failed run stops no other
rerun-incomplete: true  # after a kill, the same command resumes
nolock: true            # hmpipe locks its results folder itself, in a way that no kill outlives
rerun-triggers: mtime   # file names carry the hash of all else
quiet: [rules, host]
