"""The main job: learn a playbook from past models, and solve new ones with it."""
