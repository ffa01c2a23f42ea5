"""The classes of each collection of photos that a street segmenter already knows."""

COCO_STREET = (
    "person", "bicycle", "car", "motorcycle", "bus", "train", "truck", "traffic light", "stop sign",
    "potted plant",
)  # fmt: skip

VOC_STREET = ("bicycle", "bus", "car", "motorbike", "person", "pottedplant", "train")

_IMAGENET = {
    "cars": "n02701002 n02814533 n02930766 n02965783 n02974003 n03100240 n03459775 n03594945 "
    "n03670208 n03770679 n03777568 n03977966 n04037443 n04285008",
    "buses and trucks": "n03345487 n03417042 n03769881 n03796401 n03930630 n04065272 n04146614 "
    "n04461696 n04467665 n04487081",
    "trains": "n02917067 n03272562 n03393912 n03895866 n04310018 n04335435",
    "two-wheelers": "n02835271 n03785016 n03791053 n03792782",
    "people and what they wear": "n02963159 n03404251 n03594734 n03595614 n03630383 n03763968 "
    "n04350905 n04370456 n04479046 n09835506 n10148035",
    "signs, poles and fences": "n03000134 n03717622 n03930313 n03976657 n04326547 n04604644 "
    "n06794110 n06874185",
    "buildings": "n02793495 n02859443 n02980441 n03028079 n03032252 n03220513 n03776460 n03781244 "
    "n03788195 n03877845 n04311004 n04366367 n04417672 n04435653 n04532670",
    "terrain": "n09193705 n09246464 n09332890 n09399592 n09421951 n09428293 n09468604 n09472597",
}
IMAGENET_STREET = tuple(wnid for group in _IMAGENET.values() for wnid in group.split())
