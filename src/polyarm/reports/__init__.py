"""Tables, charts and pages, drawn from a result's own tables alone.

Each kind of result has a folder, and the modules here are what those share. Altair is slow to
import, so nothing is gathered here: import the module that you need.
"""
