"""The science: the spiking circuit as Brian2 equations, and the computational model."""
