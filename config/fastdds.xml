<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS's default shared-memory segment is 512 kB, less than one VGA frame, so large frames get lost.
  Give this profile to the process that publishes the images, as FASTRTPS_DEFAULT_PROFILES_FILE (from Kilted on,
  FASTDDS_DEFAULT_PROFILES_FILE). Each process that uses it takes 64 MB of /dev/shm.

  It names no network transport. ROS adds its own after this one, so settings such as ROS_LOCALHOST_ONLY still hold.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shm</transport_id>
      <type>SHM</type>
      <segment_size>67108864</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_frames" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shm</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
