include: "workflow/Snakefile"


rule everything:
    default_target: True
    input:
        files_of("report"),
