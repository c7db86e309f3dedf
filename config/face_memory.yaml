# Every parameter, at its default. Copy what you change, and pass your file as params_file:=FILE.
# A live one can be set while its node runs.

/**/face_detector:
  ros__parameters:
    # auto is neural if the models can be had, and classic until then. (auto, neural, classic, papers)
    engine: "auto"
    # The folder with the model files. Empty means FACE_MEMORY_MODEL_DIR, or else the user's cache.
    model_dir: ""
    # The most threads that the arithmetic may use. (1 to 64)
    threads: 1
    # Faces this many pixels high are found in video. Smaller costs more CPU. (16 to 1000) Live.
    min_face_size: 40
    # The whole frame is searched for new faces once in this many frames. (1 to 300) Live.
    scan_interval: 5
    # How the camera is mounted: the degrees clockwise by which its image must be turned to be upright. (auto, 0, 90, 180, 270)
    rotation: "auto"
    # count treats a face on a print or a screen as a person. (ignore, count)
    pictures: "ignore"
    # Configure and activate at start-up.
    autostart: true
    # This camera's name in messages. Empty means its image topic.
    camera: ""
    # The most frames a second to process. 0 means every frame. (0 to 1000) Live.
    max_rate: 0.0

/**/face_recognizer:
  ros__parameters:
    # The SQLite file. Empty means face_memory/people.db in the user's data folder.
    database: ""
    # auto is neural if the models can be had, and classic until then. (auto, neural, classic, papers)
    engine: "auto"
    # The folder with the model files. Empty means FACE_MEMORY_MODEL_DIR, or else the user's cache.
    model_dir: ""
    # The most threads that the arithmetic may use. (1 to 64)
    threads: 1
    # How the camera is mounted: the degrees clockwise by which its image must be turned to be upright. (auto, 0, 90, 180, 270)
    rotation: "auto"
    # The tolerated share of strangers who get a name. 0 means 0.001 for neural, and 0.01 for the others. (0 to 0.2) Live.
    stranger_rate: 0.0
    # Learn new views of enrolled people from their tracks. Live.
    learning: true
    # Refuse every change to the database.
    read_only: false
    # Seconds that someone may be out of view before they have LEFT. (0 to 3600) Live.
    visit_timeout: 3.0
    # A face lower than this many pixels starts no visit. (0 to 4000) Live.
    event_min_face_size: 0
    # A face farther than this many metres starts no visit. 0 means no limit. (0 to 100) Live.
    event_max_distance: 0.0
    # Forget people who have not been seen for this long. 0 means never. (0 to 36500)
    retention_days: 0.0
    # Keep a log of visits for this long. 0 means that none is logged. (0 to 36500)
    history_days: 0.0
    # Remember people without a name for this long after their last visit. 0 means not at all. (0 to 36500)
    remember_visitors_days: 0.0
    # Give and store positions in this TF frame, such as map. Empty means the camera's own.
    target_frame: ""
    # This robot's name in sightings and the history. Empty means the host's name.
    robot: ""
    # Configure and activate at start-up.
    autostart: true
    # Seconds without a frame after which a camera's people have LEFT. (0.1 to 3600) Live.
    camera_timeout: 3.0
    # TF frames for each face. On where tf2_msgs is installed.
    # publish_tf: true
    # Publish `detections`. Needs vision_msgs.
    publish_vision_msgs: false
    # Publish the REP-155 topics under /humans. Needs hri_msgs.
    publish_hri: false

/**/video_publisher:
  ros__parameters:
    # Configure and activate at start-up.
    autostart: true
    # A webcam's number, an rtsp:// or http:// address, a video file, a folder of photos or a bag.
    source: "0"
    # Start a file again at its end. Live.
    loop: true
