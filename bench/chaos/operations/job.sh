# A task's work. It leaves a file for each thing that must not happen.
# With the argument `stubborn`, its daemon ignores SIGTERM and lives until it is killed.
mkdir started || : > ran-twice

# Another writer makes `rival` as soon as it is let in, so no process of ours may ever see it.
setsid -f sh -c '
  [ "$0" = stubborn ] && trap "" TERM
  while [ -e job.sh ]; do
    [ -e rival ] && : > overlap
    sleep 0.02
  done' "$1" < /dev/null > /dev/null 2>&1

for part in 1 2 3 4 5; do
  echo "$part" >> output
  sleep 0.03
done
: > finished
echo Finished.
