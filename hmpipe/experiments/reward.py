"""Train on the line with a bimodal prior that is weighted as the rewards are, then recognise."""

from hmpipe.experiments.bench import recognition_test

run = recognition_test
