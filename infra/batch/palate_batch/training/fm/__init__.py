"""A domain-independent second-order factorization machine, fitted by Gibbs sampling."""
