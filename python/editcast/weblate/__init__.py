"""A Django app for Weblate with a check and an add-on that call `editcast serve`.

Only the submodules import Weblate and Django.
"""
