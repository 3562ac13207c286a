"""The public data sets, one a module, read in their publishers' layouts."""
