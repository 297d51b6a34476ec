# The names that users ask for.
for target in ALL_TARGETS:

    rule:
        name:
            target
        input:
            files_of(target),
