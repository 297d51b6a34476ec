include: "workflow/Snakefile"


rule everything:
    default_target: True
    input:
        EVERYTHING,
