repo:
  namespace: ufmsweep
  api: v2.0
