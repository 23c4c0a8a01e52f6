"""One role's answer: the action to take, its cost, its results and its explanation."""
