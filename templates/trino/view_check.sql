{{ assert_generated_objects(objects=objects, ignores_case=false) }}
