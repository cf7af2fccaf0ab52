repo:
  namespace: ranktap
