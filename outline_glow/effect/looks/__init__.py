"""Bloom, reveal, dashes, gradients, noise, shadows and patterns, as both devices need them.

A group with any of these is first drawn plain, into a picture of its own whose channels tell the
inks apart (`plan.coded`). One more pass then moves, cuts and colours that picture. So the looks
work with every kind of line, and cost nothing while they are off.
"""
