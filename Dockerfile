FROM node:24-trixie-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
# The Bridge runs on the host, so the image needs no provider's SDK. The history needs SQLite.
# package.json comes with the clone's mode, which may be closed to the image's user.
RUN npm run build \
  && rm -r dist/build dist/node_modules \
  && npm pkg delete devDependencies 'optionalDependencies[better-sqlite3-node20]' 'optionalDependencies[@modelcontextprotocol/sdk]' \
  && npm prune --ignore-scripts \
  && chmod a+r package.json

FROM node:24-trixie-slim
# For SERVERFS_GIT.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends git \
  && rm -rf /var/lib/apt/lists/*
# A new volume takes this mode, so that any SERVERFS_UID can keep its history there.
WORKDIR /history
RUN chmod 1777 .
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
USER 10001:10001
ENTRYPOINT ["node", "--", "/app/dist/cli/main.js"]
