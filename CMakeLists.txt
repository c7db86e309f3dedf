cmake_minimum_required(VERSION 3.16)
project(face_memory)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
set(message_packages action_msgs builtin_interfaces geometry_msgs sensor_msgs std_msgs)
foreach(package ${message_packages})
  find_package(${package} REQUIRED)
endforeach()

file(GLOB interfaces RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS action/*.action msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${message_packages})

# The generator has already called ament_python_install_package for this name, so our modules go in beside its own
# __init__.py. With a REGEX to leave ours out, --symlink-install would copy them.
file(GLOB entries CONFIGURE_DEPENDS "face_memory/[a-z]*")
foreach(entry ${entries})
  if(IS_DIRECTORY "${entry}")
    install(DIRECTORY "${entry}" DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}"
      PATTERN __pycache__ EXCLUDE PATTERN *.pyc EXCLUDE)
  else()
    install(FILES "${entry}" DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}")
  endif()
endforeach()
install(PROGRAMS scripts/face-memory scripts/face_detector scripts/face_recognizer scripts/video_publisher
  DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY config examples launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE PATTERN *.pyc EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # ROS's pytest plugins import each test module themselves, and one that skips would end the whole run.
  ament_add_pytest_test(pytest test WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" TIMEOUT 3600
    ENV "PYTEST_ADDOPTS=-p no:launch_testing -p no:launch_ros")
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
