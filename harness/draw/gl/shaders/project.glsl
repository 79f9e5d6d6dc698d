uniform mat4 placement[2];  // As `Placement.uniform` gives it: the view, and the crowd's grid.

// From a skinned position to clip space, at the instance's place in the crowd. A GPU divides integers slowly.
vec4 project(vec3 position) {
    mat4 grid = placement[1];
    float place = grid[3].z + float(instanceIndex());
    float row = floor((place + 0.5) * grid[3].y);
    return placement[0] * vec4(position, 1.0) + grid * vec4(place - row * grid[3].x, row, place, 0.0);
}
