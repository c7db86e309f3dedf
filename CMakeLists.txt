cmake_minimum_required(VERSION 3.16)
project(face_memory)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
set(message_packages builtin_interfaces geometry_msgs sensor_msgs std_msgs)
foreach(package ${message_packages})
  find_package(${package} REQUIRED)
endforeach()

file(GLOB interfaces RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${message_packages})

# The generator has already called ament_python_install_package for this name, so our modules go in beside its own.
install(DIRECTORY face_memory/ DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}"
  PATTERN __pycache__ EXCLUDE
  REGEX "/face_memory/__init__\\.py$" EXCLUDE)
install(PROGRAMS scripts/face-memory scripts/face_detector scripts/face_recognizer scripts/video_publisher
  DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY config examples launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" TIMEOUT 3600)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
