# The project of the stores in this folder, one for each format that the history has had.
history: true
sources: {shop: {url: "sqlite:shop.sqlite"}, club: {url: "sqlite:club.sqlite"}}
env: {TOOLCTL_HISTORY_KEY: the key of the sample}
