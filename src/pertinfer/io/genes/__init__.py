"""The names of genes: ids, old symbols and misspellings, and which axis of a matrix has them."""
