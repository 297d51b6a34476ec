# The names that users ask for.
for target in TARGETS:

    rule:
        name:
            target
        input:
            files_of(target),
