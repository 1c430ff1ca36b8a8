"""Measures the outputs of many small cases together, so that few of them have to be judged one by one.

Nothing here gives a verdict. It finds the `facts` on which a verdict rests, and the judge is asked once for each
combination of them. Whatever it cannot account for goes to the judge too.
"""
