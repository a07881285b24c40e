"""Learning from replies that say more than yes or no: objections to a plan, arguments, and choices."""
