usage:
  software-stack-deployment:
    conda: false  # Snakemake itself imports hmpipe, so install that first: see README.md
    apptainer: false
    apptainer+conda: false
  report: true
