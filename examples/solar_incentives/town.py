"""A simulated town in which each household decides, once a year, whether to buy solar panels.

Households differ in their roofs, savings, patience and tax bills, and are swayed by neighbours who have bought.
"""

import numpy as np

YEARS, LIFE = 10, 20  # Of the programme, and of a panel.
PRICE, FALL = 9000, 0.03  # Of an installation, and by how much it falls in a year.
POWER_PRICE, INTEREST, PUBLIC_RATE = 0.11, 0.09, 0.03
INCENTIVES = {
    "grant": (0, 0.8),  # Shares of the price: for all, in the first three years, and for the poorer half.
    "early_grant": (0, 0.8),
    "low_income_grant": (0, 0.8),
    "tax_credit": (0, 0.8),  # A share of the rest, up to three years' tax.
    "feed_in": (0, 0.2),  # For each kWh, for ten years.
    "loan_relief": (0, 1),  # The share of a loan's interest that is paid.
}


def annuity(rate, years):
    return (1 - (1 + rate) ** -years) / rate


class Town:
    def __init__(self, streets, seed):
        rng, shape = np.random.default_rng(seed), (streets, 25, 1)
        wealth = rng.normal(0, 0.5, (streets, 1, 1)) + rng.normal(0, 0.7, shape)
        self.poorer = wealth < np.median(wealth)
        self.kwh = rng.normal(4200, 700, shape)
        self.savings = 5000 * np.exp(1.2 * wealth + rng.normal(0, 0.5, shape))
        self.tax_bill = 2500 * np.exp(wealth)
        self.impatience = 0.09 * np.exp(-0.3 * wealth + rng.normal(0, 0.3, shape))
        self.keenness = rng.normal(-1500, 1200, shape)

    def futures(self, incentives, count, seed):
        """For each of so many futures: the share that has bought after each year, and the cost per household."""
        rng, cost = np.random.default_rng(seed), np.zeros(count)
        owners, shares = np.zeros((*self.kwh.shape[:2], count), bool), []
        near, far = annuity(self.impatience, YEARS), annuity(self.impatience, LIFE)
        for year in range(YEARS):
            price = PRICE * (1 - FALL) ** year
            extra = incentives["early_grant"] * (year < 3) + incentives["low_income_grant"] * self.poorer
            grant = np.minimum(incentives["grant"] + extra, 1) * price
            credit = np.minimum(incentives["tax_credit"] * (price - grant), 3 * self.tax_bill)
            premium = incentives["feed_in"] * self.kwh
            loan = np.maximum(price - grant - self.savings, 0)
            instalment = loan / annuity(INTEREST, YEARS)
            relief = incentives["loan_relief"] * (instalment - loan / YEARS)
            income = (
                POWER_PRICE * self.kwh * far + (premium + relief - instalment) * near + credit / (1 + self.impatience)
            )
            worth = income - (price - grant - loan) - 0.25 * loan + self.keenness  # People dislike being in debt.
            appeal = (worth + 4000 * owners.mean(axis=1, keepdims=True)).astype(np.float32)
            buyers = ~owners & (rng.random(owners.shape, np.float32) < 0.25 / (1 + np.exp(-appeal / 800)))
            paid = grant + credit + (premium + relief) * annuity(PUBLIC_RATE, YEARS)
            cost += (buyers * paid).mean(axis=(0, 1)) / (1 + PUBLIC_RATE) ** year
            owners |= buyers
            shares.append(owners.mean(axis=(0, 1)))
        return np.array(shares), cost

    def outlook(self, incentives):
        """The mean cost, and the adoption in a poor future: two standard deviations below the mean of sixteen."""
        shares, cost = self.futures(incentives, 16, seed=0)
        return {"cost": cost.mean(), "adoption": shares[-1].mean() - 2 * shares[-1].std(ddof=1)}
