# The tests of `cudatrace run` trace the programs made for the recorder's tests.
check-analyzer: $(PROBES)
