"""Exact values and optima of finite games. They read the model, which learners never see."""
