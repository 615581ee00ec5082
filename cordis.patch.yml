- insert:
    - id: tabbit-brain
      name: dsh-tabbit-brain
