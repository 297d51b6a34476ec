# Applies to every invocation, alone on a workstation and together with a cluster profile.
scheduler: greedy
keep-going: true  # one failed job stops no other
nolock: true      # hmpipe locks its results folder itself, in a way that no kill outlives
quiet: [rules, host, progress]
