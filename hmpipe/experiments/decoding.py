"""Train on the line with the line prior, then recognise positions along it."""

from hmpipe.experiments.bench import recognition_test

run = recognition_test
