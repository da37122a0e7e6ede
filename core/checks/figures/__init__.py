"""The figure check: each figure, rank and direction of an answer is held against the run's results.

1. results/ reads the results into typed tables.
2. answer/ finds the answer's claims, and the labels and words around each.
3. readings/ lists what each claim may mean, such as "North's sales" or "the growth of the total".
4. model.py gives each reading a probability, from the words alone.
5. verdicts/ decides. A rank or a direction is wrong if nearly all of its likely readings are false. A figure is wrong
   if a mix-up or a slip explains it better than any right reading. Where the check cannot tell, it says nothing.

Start reading at check.py.
"""
