FROM node:24-trixie-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
# The Bridge runs on the host, so the image needs neither SQLite nor a provider's SDK.
# package.json comes with the clone's mode, which may be closed to the image's user.
RUN npm run build \
  && rm -r dist/build dist/node_modules \
  && npm pkg delete devDependencies optionalDependencies \
  && npm prune --ignore-scripts \
  && chmod a+r package.json

FROM node:24-trixie-slim
# For SERVERFS_GIT.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends git \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
USER 10001:10001
ENTRYPOINT ["node", "--", "/app/dist/cli/main.js"]
