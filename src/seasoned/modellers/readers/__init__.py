"""One module for each modelling package, with a function `link` that reads a model of it whole."""
