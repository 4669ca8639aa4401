repo:
  namespace: coterie
  api: v2.0
