uniform mat4 view;
uniform int columns;
uniform float spacing;

// From a skinned position to clip space, at the instance's place in the crowd.
vec4 project(vec3 position) {
    int instance = instanceIndex();
    return view * vec4(position + spacing * vec3(instance % columns, 0, instance / columns), 1.0);
}
