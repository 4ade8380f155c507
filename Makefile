PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
GAZEBO := .gazebo

# ROS 2 comes from the sourced install if there is one, and otherwise from wheels. The two do not mix,
# so an environment built for the other kind is emptied first.
ifeq ($(ROS_DISTRO)$(AMENT_PREFIX_PATH),)
RUNTIME := $(VENV)/.ros-wheels
VENV_FLAGS := $(if $(wildcard $(VENV)/.ros-system),--clear)
PACKAGE := .[ros]
else
RUNTIME := $(VENV)/.ros-system
VENV_FLAGS := --system-site-packages $(if $(wildcard $(VENV)/.ros-wheels),--clear)
PACKAGE := .
endif

.PHONY: demo test quick install gazebo

demo: install
	$(BIN)/python -m gnn_planner swarm

quick: TESTS := -m 'not slow'

test quick: install $(VENV)/.test-tools
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports
	$(BIN)/python -m pytest $(TESTS)

install: $(RUNTIME)

$(RUNTIME): setup.py
	$(PYTHON) -m venv $(VENV_FLAGS) $(VENV)
	$(BIN)/python -m pip install --quiet --editable '$(PACKAGE)'
	@touch $@

$(VENV)/.test-tools: $(RUNTIME)
	$(BIN)/python -m pip install --quiet --editable '.[train,test]' torch==2.13.0
# pogema pins an old NumPy, so it is kept apart. Only its test's child process sees it.
	$(BIN)/python -m pip install --quiet --upgrade --no-warn-conflicts --target $(VENV)/pogema \
		'pogema==1.4.0; python_version < "3.13"'
	@touch $@

# Does nothing where Gazebo is found already: in a sourced ROS 2 that has ros_gz, or from an earlier run.
# Our bridge imports Gazebo's bindings, so they must be for the environment's Python.
gazebo: install
	@$(BIN)/python -c 'from gnn_planner.simulation.gazebo.install import find_gazebo; find_gazebo()' 2>/dev/null \
	&& echo 'Gazebo is installed.' && exit; \
	command -v micromamba >/dev/null || { \
		echo 'error: micromamba is missing; install it (https://mamba.readthedocs.io), or source a ROS 2 that has ros_gz' >&2; \
		exit 1; }; \
	echo 'Installing Gazebo into $(GAZEBO) (3 GB)'; \
	rm -rf $(GAZEBO); \
	micromamba create --quiet --yes --prefix ./$(GAZEBO) --override-channels --channel conda-forge \
		gz-sim9 gz-transport14-python gz-msgs11-python \
		python=$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_python_version())') \
	|| { rm -rf $(GAZEBO); exit 1; }
