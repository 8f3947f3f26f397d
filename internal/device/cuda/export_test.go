package cuda

const AttributeMajor, AttributeMinor = attributeMajor, attributeMinor
