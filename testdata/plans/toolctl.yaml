sources: {db: {url: "${DATABASE_URL}"}}
