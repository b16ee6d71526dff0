"""A pack's judge: its classifiers, and the decision models that weigh them."""
