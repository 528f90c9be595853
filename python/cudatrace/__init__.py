"""The pytest plugin of cudatrace. The recorder and the analyzer are programs beside the interpreter."""
