"""The features of a placeholder, a module for each group of Novák's paper."""
