"""A gradient attack on a scikit-learn network of ReLUs. It finds adversarial images, and proves nothing."""

import numpy as np

RESTARTS, STEPS, HALVINGS = 8, 100, 16


def nearest_by_gradients(network, image, rng):
    """Projected gradient descent (Madry et al. 2018) on the lead of each other class, with a bisection on the radius.

    Every class and every random restart has a bisection of its own. Returns the nearest image that was misread.
    """
    label = network.predict([image])[0]
    targets = np.repeat(np.delete(np.eye(len(network.classes_)), label, axis=0), RESTARTS, axis=0)
    targets[:, label] = -1
    safe, broken = np.zeros((len(targets), 1)), np.ones((len(targets), 1))
    found = np.full((len(targets), len(image)), np.inf)
    for _ in range(HALVINGS):
        radius = (safe + broken) / 2
        lower, upper = np.maximum(image - radius, 0), np.minimum(image + radius, 1)
        x, hit = rng.uniform(lower, upper), np.zeros((len(targets), 1), bool)
        for step in range(STEPS):
            leads, gradients = leads_and_gradients(network, x, targets)
            found, hit = np.where(leads > 0, x, found), hit | (leads > 0)
            x = np.clip(x + radius * 0.002 ** (step / STEPS) * np.sign(gradients), lower, upper)
        safe, broken = np.where(hit, safe, radius), np.where(hit, radius, broken)
    return found[np.abs(found - image).max(axis=1).argmin()]


def leads_and_gradients(network, x, targets):
    """By how much each target class leads the true one, and the gradient of that."""
    *hidden, (last, bias) = zip(network.coefs_, network.intercepts_, strict=True)
    active = []
    for weights, offsets in hidden:
        x = np.maximum(x @ weights + offsets, 0)
        active.append(x > 0)
    gradients = targets @ last.T
    for (weights, _), on in zip(hidden[::-1], active[::-1], strict=True):
        gradients = (gradients * on) @ weights.T
    return ((x @ last + bias) * targets).sum(axis=1, keepdims=True), gradients
