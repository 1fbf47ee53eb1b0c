"""The diagram path test of Corter et al. (2009), for any network that a teacher describes."""
