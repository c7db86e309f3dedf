# Everything is installed inside the checkout. Where ROS is sourced it is used; otherwise ROS 2 comes from PyPI.
PYTHON ?= python3
WHEELS ?= jazzy
VENV ?= .venv$(if $(ROS_DISTRO),-$(ROS_DISTRO))
RUN = . $(VENV)/env.sh &&
SHELL = bash

.PHONY: demo test lint stress bench build clean

demo: build
	$(RUN) python -m face_memory.ros.demo $(if $(SOURCE),--source "$(SOURCE)")

# DDS discovery can stall on a busy machine, so a test that only timed out waiting for a node gets a second try.
test: build lint
	$(RUN) pytest --reruns 1 --only-rerun "waited [0-9.]+ s for" $(ARGS)

lint: $(VENV)/tools.done
	$(RUN) ruff check . && ruff format --check . && mypy

stress: build $(VENV)/tools.done
	$(RUN) pytest -m stress $(ARGS)

bench: build $(VENV)/peers.done
	$(RUN) python -m benchmarks $(ARGS)

build: $(VENV)/env.sh
	$(RUN) colcon --log-base $(VENV)/log build --paths . --build-base $(VENV)/build --install-base $(VENV)/install \
		--cmake-args -Wno-dev --no-warn-unused-cli -DPython3_EXECUTABLE="$$VIRTUAL_ENV/bin/python"

clean:
	rm -rf $(VENV)

$(VENV)/env.sh: setup.py scripts/make_venv.py
	$(PYTHON) scripts/make_venv.py $(VENV) $(WHEELS)

$(VENV)/tools.done: $(VENV)/env.sh
	$(RUN) pip install -q -c $(VENV)/constraints.txt -e ".[bags,console,evaluate,test]"
	touch $@

# LBPH, one of the peers, is only in OpenCV's contrib build. It goes over the plain build of the same version.
$(VENV)/peers.done: $(VENV)/tools.done
	$(RUN) pip install -q --no-deps "$$(pip freeze | sed -n 's/^opencv-python/opencv-contrib-python/p')"
	touch $@
