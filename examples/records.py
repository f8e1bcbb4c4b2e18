"""Query a record by role, and ask for an analogy: what is the sol of Norway?"""

import rule90 as r9

roles = r9.Codebook.from_names(["capital", "money", "language"])
fillers = r9.Codebook.from_names(["Lima", "sol", "Spanish", "Oslo", "krone", "Norwegian"])
peru = r9.Record(roles, fillers, {"capital": "Lima", "money": "sol", "language": "Spanish"})
norway = r9.Record(roles, fillers, {"capital": "Oslo", "money": "krone", "language": "Norwegian"})

print(peru.get("capital").names)
print(peru.analogy("sol", norway).names)
