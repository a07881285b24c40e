"""Learning from answers of yes and no.

An `Interview` keeps a `record` of the answers, and a `Dialogue` keeps the version space in step with it. `steering`
decides what comes next: one of the partial `questions`, a `complete` one, a look into `contradictions`, or at the end
the `audit`. `conclusion` says what is then known.
"""
