# What save.sh needs, for a repository whose free space is unknown.
is_tight() { false; }
make_room() { false; }
before_tidying() { :; }
prune() { run prune --quiet; }
after_tidying() { :; }
