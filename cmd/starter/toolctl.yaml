# This file makes its folder a toolctl project. Every setting is optional.

# A time limit for tools that set none.
# timeout: 5m

# Databases whose tables can be entity types.
# sources:
#   shop: {url: "sqlite:data/shop.sqlite"}

# Files that set the variables which ${VAR} names. Keep them out of git.
# env_files: [.env]

# Record changes, for `toolctl history` and `undo`. It keeps copies of data.
# history: true

# Limits on the writes that nobody has reviewed as a plan.
# policy: {max_rows: 500, require_undo: true}

# Other databases for the same tools, as in `toolctl @prod run ...`.
# environments:
#   prod: {sources: {shop: {url: "${PROD_URL}"}}, protected: true}

# What `toolctl mcp` gives an agent. Without `tools`, nothing that modifies.
# mcp:
#   max_result: 100KiB
#   approve: modifying
#   tools: ["*"]

# With no roles or users, every call runs as uid 1 and may do anything.
# With them, a call that names no account is anonymous, unless `uid` names one.
# uid: 1
# roles:
#   editor: [view node, create node, update node, run greet]
# users:
#   - {uid: 2, name: ada, roles: [editor]}
