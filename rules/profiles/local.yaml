resources:
  "*": {unique_ids: false} # an id is the hash of the content
